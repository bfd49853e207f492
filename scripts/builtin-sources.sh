# shellcheck shell=bash disable=SC2034,SC2154
# What the built-in models are trained on: the arrays `fonts` and `sign_fonts`, and corpus.txt and alphabet.txt in the scratch folder `work`.
truetype=/usr/share/fonts/truetype
opentype=/usr/share/fonts/opentype
gyre=/usr/share/texmf/fonts/opentype/public/tex-gyre
need /usr/share/wordnet/data.noun wordnet-base /usr/share/dict/american-english wamerican \
    $truetype/dejavu/DejaVuSans.ttf fonts-dejavu-core $truetype/dejavu/DejaVuSerif-Italic.ttf fonts-dejavu-extra \
    $truetype/liberation fonts-liberation $truetype/cmu fonts-cmu $truetype/freefont fonts-freefont-ttf \
    $truetype/charis fonts-sil-charis $truetype/crosextra/Carlito-Regular.ttf fonts-crosextra-carlito \
    $truetype/crosextra/Caladea-Regular.ttf fonts-crosextra-caladea $truetype/open-sans fonts-open-sans \
    $truetype/roboto/unhinted fonts-roboto-unhinted $truetype/lato fonts-lato \
    $truetype/fonts-oldstandard fonts-oldstandard $truetype/inconsolata fonts-inconsolata \
    $opentype/urw-base35 fonts-urw-base35 $opentype/linux-libertine fonts-linuxlibertine \
    $opentype/ebgaramond fonts-ebgaramond $opentype/stix-word fonts-stix $gyre fonts-texgyre \
    $truetype/noto/NotoSans-Regular.ttf fonts-noto-core $truetype/noto/NotoMono-Regular.ttf fonts-noto-mono \
    $opentype/inter fonts-inter $truetype/hack fonts-hack $opentype/ocr-b fonts-ocr-b $truetype/terminus fonts-terminus \
    $truetype/jetbrains-mono fonts-jetbrains-mono $opentype/comic-neue fonts-comic-neue $truetype/3270 fonts-3270 \
    $truetype/oxygen fonts-oxygen
need python3 python3 /usr/share/dict/french wfrench /usr/share/dict/ngerman wngerman /usr/share/dict/spanish wspanish \
    /usr/share/dict/portuguese wportuguese /usr/share/dict/italian witalian /usr/share/dict/swedish wswedish \
    /usr/share/dict/danish wdanish

# Upright book faces come more than once, since most print is set in them.
book=(
    "$opentype"/urw-base35/{NimbusRoman-Regular,C059-Roman,P052-Roman,NimbusSans-Regular}.otf
    "$truetype"/liberation/Liberation{Serif,Sans}-Regular.ttf "$truetype"/cmu/cmunrm.ttf
    "$opentype"/stix-word/STIX-Regular.otf "$truetype"/freefont/FreeSerif.ttf
)
fonts=(
    "${book[@]}" "${book[@]}" "${book[@]}" "${book[@]}"
    "$opentype"/urw-base35/{Nimbus,C059,P052,URWBookman,URWGothic}*.otf
    "$truetype"/liberation/Liberation{Serif,Sans,Mono}-*.ttf "$truetype"/freefont/Free{Serif,Mono}*.ttf
    "$truetype"/cmu/cmun{rm,bx,ti,sl,ss,sx,tt,orm,bmr}.ttf "$truetype"/charis/*.ttf "$truetype"/crosextra/*.ttf
    "$truetype"/dejavu/DejaVu{Sans,Serif,SansMono}{,-Bold}.ttf "$truetype"/dejavu/DejaVuSerif-Italic.ttf
    "$truetype"/open-sans/OpenSans-{Regular,Bold,Italic,Light}.ttf "$truetype"/lato/Lato-{Regular,Black}.ttf
    "$truetype"/roboto/unhinted/RobotoTTF/Roboto-{Regular,Medium}.ttf "$truetype"/inconsolata/*.otf
    "$truetype"/fonts-oldstandard/*.ttf "$opentype"/linux-libertine/Lin{Libertine_R,Libertine_RI,Libertine_RB,Biolinum_R}.otf
    "$opentype"/ebgaramond/EBGaramond12-{Regular,Italic}.otf "$opentype"/stix-word/STIX-*.otf
    "$gyre"/texgyre{termes,schola,bonum,cursor}-regular.otf
    "$truetype"/noto/Noto{Sans,Serif}-{Regular,Bold,Italic}.ttf "$truetype"/noto/Noto{Mono,SansMono}-Regular.ttf
    "$opentype"/inter/Inter-{Regular,Medium,Bold}.otf "$truetype"/hack/Hack-{Regular,Bold}.ttf "$opentype"/ocr-b/OCRB.otf
    "$truetype"/terminus/*.ttf "$truetype"/jetbrains-mono/JetBrainsMono-{Regular,Light}.ttf "$truetype"/oxygen/*.ttf
    "$opentype"/comic-neue/ComicNeue-Bold.otf "$truetype"/3270/3270-Regular.ttf
    "$truetype"/dejavu/DejaVu{Sans,SansCondensed,SansMono}.ttf "$truetype"/roboto/unhinted/RobotoCondensed-Regular.ttf
)

# Tills print in narrow, plain faces of one width.
need $opentype/spleen fonts-spleen $truetype/dotgothic16 fonts-dotgothic16 $opentype/ipafont-gothic fonts-ipafont-gothic \
    $truetype/bizud-gothic fonts-morisawa-bizud-gothic $truetype/monoid fonts-monoid $truetype/agave fonts-agave \
    $truetype/mononoki fonts-mononoki $truetype/vlgothic fonts-vlgothic /usr/share/fonts/pc fonts-pc
tills=(
    "$opentype"/spleen/spleen-12x24.otf "$truetype"/dotgothic16/*.ttf "$opentype"/ipafont-gothic/ipag.ttf
    "$truetype"/bizud-gothic/BIZUDGothic-Regular.ttf "$truetype"/monoid/Monoid-Regular.ttf "$truetype"/agave/agave-r*.ttf
    "$truetype"/mononoki/mononoki-Regular.ttf "$truetype"/vlgothic/VL-Gothic-Regular.ttf /usr/share/fonts/pc/Px_IBM_{MDA,VGA8}.ttf
)
fonts+=("${tills[@]}" "${tills[@]}")

need $opentype/bebas-neue fonts-bebas-neue $opentype/league-spartan fonts-league-spartan $opentype/cabin fonts-cabin \
    $truetype/comfortaa fonts-comfortaa $opentype/dosis fonts-dosis $truetype/quicksand fonts-quicksand \
    $opentype/lobster fonts-lobster $opentype/lobstertwo fonts-lobstertwo $opentype/dancingscript fonts-dancingscript \
    $opentype/kaushanscript fonts-kaushanscript $truetype/leckerli-one fonts-leckerli-one $opentype/play fonts-play \
    $opentype/yanone-kaffeesatz fonts-yanone-kaffeesatz $opentype/roboto/slab fonts-roboto-slab $opentype/jura fonts-jura \
    $truetype/vollkorn fonts-vollkorn $truetype/roadgeek fonts-roadgeek $truetype/paratype fonts-paratype \
    $truetype/adf/GilliusADF-Bold.otf fonts-adf-gillius $truetype/adf/UniversalisADFStd-Bold.otf fonts-adf-universalis \
    $truetype/averia-gwf fonts-averia-serif-gwf $opentype/sora fonts-sora $opentype/allerta fonts-allerta \
    $truetype/cabinsketch fonts-cabinsketch $opentype/quattrocento fonts-quattrocento
heavy=(
    "$opentype"/urw-base35/{Nimbus{Sans,SansNarrow,Roman}-Bold,URW{Gothic,Bookman}-Demi,C059-Bold,P052-Bold}.otf
    "$opentype"/inter/Inter-{Black,ExtraBold}.otf "$truetype"/lato/Lato-{Black,Bold,BlackItalic}.ttf
    "$truetype"/open-sans/OpenSans-{CondBold,ExtraBold}.ttf "$truetype"/roboto/unhinted/RobotoCondensed-Bold.ttf
    "$opentype"/league-spartan/*{Bold,Black}.otf "$truetype"/liberation/LiberationSans-{Bold,BoldItalic,Regular}.ttf
)
sign_fonts=(
    "${heavy[@]}" "${heavy[@]}" "${heavy[@]}" "${heavy[@]}" "${fonts[@]}" "$opentype"/urw-base35/Z003*.otf
    "$opentype"/{bebas-neue,cabin,lobster,lobstertwo,dancingscript,kaushanscript,play,roboto/slab,allerta,quattrocento}/*.otf
    "$opentype"/{dosis,yanone-kaffeesatz,jura}/*{Bold,Medium}.otf "$opentype"/sora/*Bold.otf "$truetype"/adf/{Gillius,Universalis}*.otf
    "$truetype"/{comfortaa,quicksand,leckerli-one,roadgeek,paratype,vollkorn,averia-gwf,cabinsketch}/*.ttf
)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 "$root/scripts/builtin_text.py" "$work"
