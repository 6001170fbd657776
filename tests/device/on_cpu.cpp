#include <device/scenarios/all.hpp>

heap::test::Scenarios heap::test::cpu_scenarios() { return all_scenarios<Cpu>(); }
