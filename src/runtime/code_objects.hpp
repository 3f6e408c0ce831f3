#pragma once

#include <memory>

#include "runtime/observer.hpp"

// Tells observers of code objects. Each one that is told of a load is told of the unload, once.
// These functions run tools' code, so call them with no lock held.
namespace warpwave::runtime {

// Numbers the object and its symbols.
std::shared_ptr<const CodeObject> define_code_object(CodeObject object);

void report_load(const std::shared_ptr<const CodeObject>& object);
// It follows the completions of the object's dispatches, so that tools still know their names.
void report_unload(CodeObjectId id);

// For an observer that came after them: reports the loads that it has not been told of.
void report_earlier_loads(Observer& observer);

// For observers that are leaving: reports the unloads that they are owed, newest first.
void report_remaining_unloads(const std::vector<Observer*>& observers);

void forget_unloads_in_child();

}  // namespace warpwave::runtime
