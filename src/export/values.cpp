#include "export/values.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/process.hpp"
#include "base/spelling.hpp"

namespace warpwave::exports {
namespace {

using records::AgentType;

// Many are facts of AMD's driver, and zero on other devices.
constexpr std::string_view number_columns =
    "Cpu_Cores_Count,Simd_Count,Cpu_Core_Id_Base,Simd_Id_Base,Max_Waves_Per_Simd,Lds_Size_In_Kb,"
    "Gds_Size_In_Kb,Num_Gws,Wave_Front_Size,Num_Xcc,Cu_Count,Array_Count,Num_Shader_Banks,"
    "Simd_Arrays_Per_Engine,Cu_Per_Simd_Array,Simd_Per_Cu,Max_Slots_Scratch_Cu,Gfx_Target_Version,"
    "Vendor_Id,Device_Id,Location_Id,Domain,Drm_Render_Minor,Num_Sdma_Engines,"
    "Num_Sdma_Xgmi_Engines,Num_Sdma_Queues_Per_Engine,Num_Cp_Queues,Max_Engine_Clk_Ccompute,"
    "Max_Engine_Clk_Fcompute,Sdma_Fw_Version,Fw_Version,Capability,Cu_Per_Engine,Max_Waves_Per_Cu,"
    "Family_Id,Workgroup_Max_Size,Grid_Max_Size,Local_Mem_Size,Hive_Id,Gpu_Id,Workgroup_Max_Dim_X,"
    "Workgroup_Max_Dim_Y,Workgroup_Max_Dim_Z,Grid_Max_Dim_X,Grid_Max_Dim_Y,Grid_Max_Dim_Z";

std::map<std::string, std::uint64_t> numbers_of(const records::Agent& agent) {
    if (agent.type == AgentType::cpu) {
        return {{"Cpu_Cores_Count", agent.compute_units}, {"Cu_Count", agent.compute_units}};
    }
    // Readers tell a GPU by its SIMD and wave counts. Runtimes do not say how a compute unit is
    // divided, so each counts as one SIMD, which runs at least one wave.
    return {{"Simd_Count", agent.compute_units},
            {"Simd_Per_Cu", 1},
            {"Max_Waves_Per_Simd", std::max(agent.max_waves_per_unit, 1U)},
            {"Max_Waves_Per_Cu", agent.max_waves_per_unit},
            {"Cu_Count", agent.compute_units},
            {"Wave_Front_Size", agent.wave_size},
            {"Lds_Size_In_Kb", agent.shared_memory_bytes / 1024},
            {"Local_Mem_Size", agent.global_memory_bytes},
            {"Vendor_Id", agent.vendor_id},
            {"Location_Id", agent.pci_location},
            {"Domain", agent.pci_domain},
            {"Max_Engine_Clk_Fcompute", agent.clock_mhz},
            {"Workgroup_Max_Size", agent.max_workgroup_size},
            {"Workgroup_Max_Dim_X", agent.max_workgroup.x},
            {"Workgroup_Max_Dim_Y", agent.max_workgroup.y},
            {"Workgroup_Max_Dim_Z", agent.max_workgroup.z},
            {"Grid_Max_Dim_X", agent.max_grid.x},
            {"Grid_Max_Dim_Y", agent.max_grid.y},
            {"Grid_Max_Dim_Z", agent.max_grid.z}};
}

}  // namespace

std::string_view type_name(AgentType type) {
    if (type == AgentType::cpu) return "CPU";
    return type == AgentType::gpu ? "GPU" : "UNK";
}

std::vector<AgentNumber> agent_numbers(const records::Agent& agent) {
    std::map<std::string, std::uint64_t> derived = numbers_of(agent);
    std::vector<AgentNumber> numbers;
    for (const std::string& column : split(number_columns, ',')) {
        const std::string key = lower_case(column);
        const bool is_from_driver = agent.kfd && agent.kfd->numbers.contains(key);
        numbers.push_back(
            {column, key, is_from_driver ? agent.kfd->numbers.at(key) : derived[column]});
    }
    return numbers;
}

}  // namespace warpwave::exports
