// Pairs a network's layers with the modules of a state dict that has other names.
#pragma once

#include "runeline/nn/weights.hpp"

namespace runeline::detail {

/// A tensor's name, cut where its module's ends.
struct TensorName {
    /// Each layer of a stacked LSTM or GRU counts as a module, such as "rnn_l1".
    RUNELINE_COLD explicit TensorName(const std::string& name) {
        const std::size_t dot = name.rfind('.');
        owner = dot == std::string::npos ? "" : name.substr(0, dot);
        leaf = name.substr(dot + 1);
        if (const std::size_t level = leaf.find("h_l"); level != std::string::npos) {
            const std::size_t digits = leaf.find_first_not_of("0123456789", level + 3) - (level + 3);
            owner += "_l" + leaf.substr(level + 3, digits);
            leaf.erase(level + 3, digits);
        }
    }

    /// The module.
    std::string owner;
    std::string leaf;
};

class WeightMatcher {
public:
    RUNELINE_COLD WeightMatcher(const Program& program, Weights state, std::map<std::string, std::string> stated)
        : state_(std::move(state)), stated_(std::move(stated)) {
        for (const ParameterSpec& parameter : program.parameters) {
            const std::string name = TensorName(parameter.name).owner;
            if (layers_.empty() || layers_.back().name != name) {
                layers_.push_back({name});
            }
            layers_.back().add(parameter.name, parameter.extents);
        }
        for (const auto& [name, weight] : state_) {
            const std::string module = TensorName(name).owner;
            unused_.try_emplace(module, Module{module}).first->second.add(name, weight.extents);
        }
    }

    RUNELINE_COLD Weights run() && {
        take_same_names();
        Weights matched;
        for (const Module& layer : layers_) {
            const auto stated = stated_.find(layer.name);
            previous_ = stated == stated_.end() ? chosen_for(layer) : stated->second;
            require(unused_.count(previous_) == 1 && unused_.at(previous_).shapes == layer.shapes,
                    "the state dict has no module ", in_quotes(previous_), " left for the layer ", layer.description());
            for (const auto& [leaf, own] : layer.tensors) {
                matched[own.name] = {own.extents,
                                     std::move(state_.at(unused_.at(previous_).tensors.at(leaf).name).values)};
            }
            unused_.erase(previous_);
        }
        std::string left;
        for (const auto& entry : unused_) {
            left += "\n  " + entry.second.description();
        }
        require(left.empty(), "the network has no layer for these modules of the state dict:", left);
        return matched;
    }

private:
    struct Module {
        struct Entry {
            std::string name;
            Extents extents;
        };

        std::string name;
        /// Both by the last part of the name. `shapes` leaves out extents of 1.
        std::map<std::string, Entry> tensors = {};
        std::map<std::string, std::vector<Index>> shapes = {};

        RUNELINE_COLD void add(const std::string& tensor, const Extents& extents) {
            const std::string leaf = TensorName(tensor).leaf;
            tensors[leaf] = {tensor, extents};
            std::copy_if(extents.begin(), extents.end(), std::back_inserter(shapes[leaf]),
                         [](Index extent) { return extent != 1; });
        }

        [[nodiscard]] RUNELINE_COLD std::string description() const {
            std::string text;
            for (const auto& entry : tensors) {
                text += message(text.empty() ? "" : ", ", entry.second.name, " ", extents_text(entry.second.extents));
            }
            return message(in_quotes(name), " (", text, ")");
        }
    };

    /// A position such as "3" may mean another layer in the state dict, so names count only if all of them agree.
    RUNELINE_COLD void take_same_names() {
        const auto is_there = [&](const Module& layer) {
            return unused_.count(layer.name) == 1 && unused_.at(layer.name).shapes == layer.shapes;
        };
        if (stated_.empty() && std::all_of(layers_.begin(), layers_.end(), is_there)) {
            for (const Module& layer : layers_) {
                stated_[layer.name] = layer.name;
            }
        }
        for (const auto& entry : stated_) {
            require(std::any_of(layers_.begin(), layers_.end(),
                                [&](const Module& layer) { return layer.name == entry.first; }),
                    "the network has no layer ", in_quotes(entry.first), " with weights");
        }
    }

    /// A name with each run of digits as one '#', and those runs, each after its length so that they sort as numbers.
    RUNELINE_COLD static std::pair<std::string, std::string> numbered(const std::string& name) {
        std::pair<std::string, std::string> parts;
        for (std::size_t place = 0; place < name.size();) {
            const std::size_t digits = (std::min)(name.find_first_not_of("0123456789", place), name.size()) - place;
            parts.first += digits == 0 ? name[place] : '#';
            parts.second += digits == 0 ? "" : static_cast<char>(digits) + name.substr(place, digits);
            place += std::max<std::size_t>(digits, 1);
        }
        return parts;
    }

    static std::string parent_of(const std::string& name) { return name.substr(0, name.rfind('.') + 1); }

    [[nodiscard]] RUNELINE_COLD std::string chosen_for(const Module& layer) const {
        std::vector<std::string> fitting;
        for (const auto& entry : unused_) {
            const auto is_stated = [&](const auto& pair) { return pair.second == entry.first; };
            if (entry.second.shapes == layer.shapes && std::none_of(stated_.begin(), stated_.end(), is_stated)) {
                fitting.push_back(entry.first);
            }
        }
        require(!fitting.empty(), "no module of the state dict is left that fits the layer ", layer.description());
        const auto is_elsewhere = [&](const std::string& name) { return parent_of(name) != parent_of(previous_); };
        if (!std::all_of(fitting.begin(), fitting.end(), is_elsewhere)) {
            std::erase_if(fitting, is_elsewhere);
        }
        std::sort(fitting.begin(), fitting.end(),
                  [](const std::string& one, const std::string& other) { return numbered(one) < numbered(other); });
        require(numbered(fitting.front()).first == numbered(fitting.back()).first, "both ", in_quotes(fitting.front()),
                " and ", in_quotes(fitting.back()), " fit the layer ", layer.description(),
                "; name its module in the last argument");
        return fitting.front();
    }

    Weights state_;
    std::map<std::string, std::string> stated_;
    std::vector<Module> layers_;
    std::map<std::string, Module> unused_;
    std::string previous_;
};

}  // namespace runeline::detail
