#include "comm/session.hpp"

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <set>
#include <string>

#include "base/error.hpp"
#include "comm/world.hpp"

namespace starling::comm {
namespace {

/// Where launchers state the number of ranks, innermost first: mpirun may itself run under srun.
constexpr std::array size_variables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

/// Set by the launchers that state no size.
constexpr std::array rank_variables{"PMIX_RANK", "PMI_RANK", "ALPS_APP_PE"};

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

bool has_launcher() {
  return std::ranges::any_of(size_variables, is_set) || std::ranges::any_of(rank_variables, is_set);
}

/// In a shell under `srun --pty`, MPI would look for a launcher's services that are not there.
bool is_alone_in_a_slurm_step() {
  const char* const tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return tasks != nullptr && std::string_view(tasks) == "1" && !is_set("OMPI_COMM_WORLD_SIZE") &&
         !is_set("PMI_SIZE");
}

/// Spares a lone process Open MPI's daemon and its search for networks and devices, which take half a second.
void ask_for_quick_start() {
  constexpr int overwrite = 0;
  setenv("OMPI_MCA_ess_singleton_isolated", "1", overwrite);
  // All lone processes of a user would share a folder, and the first to end would remove it under the others.
  setenv("OMPI_MCA_orte_create_session_dirs", "0", overwrite);
  setenv("OMPI_MCA_pml", "ob1", overwrite);
  setenv("OMPI_MCA_btl", "self", overwrite);
  setenv("HWLOC_PLUGINS_PATH", "", overwrite);
  setenv("HWLOC_COMPONENTS", "-linux:pci,-linux:io", overwrite);
}

std::set<std::string> mpi_variables() {
  std::set<std::string> names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    if (setting.starts_with("OMPI_") || setting.starts_with("ORTE_"))
      names.insert(setting.substr(0, setting.find('=')));
  }
  return names;
}

/// Returns the level of thread support.
int start_mpi() {
  // For a shared file pointer, which nothing here uses, Open MPI has every rank make and lock a trial file.
  setenv("OMPI_MCA_sharedfp", "^lockedfile", /*replace=*/0);
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  return provided;
}

int start_alone() {
  const std::set<std::string> given = mpi_variables();
  ask_for_quick_start();
  const int provided = start_mpi();
  // An mpirun that the run starts or submits would inherit what has made this process a lone one, and fail.
  for (const std::string& name : mpi_variables()) {
    if (!given.contains(name)) unsetenv(name.c_str());
  }
  return provided;
}

/// Under a foreign launcher every process believes itself alone, and all would write the same files.
void check_launcher() {
  if (World().size() > 1) return;
  for (const char* variable : size_variables) {
    const char* value = std::getenv(variable);
    if (value == nullptr) continue;
    if (std::strtol(value, nullptr, 10) <= 1) return;
    throw InputError(
        "The launcher started {} processes, but they are not connected: it belongs to another MPI. "
        "Use the mpirun of the MPI that Starling was built with, or give srun its --mpi. "
        "If separate runs are meant, unset {}.",
        value, variable);
  }
}

}  // namespace

bool is_first_launched() {
  for (const char* variable :
       {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "ALPS_APP_PE", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(variable)) return std::string_view(rank) == "0";
  }
  return true;
}

Session::Session() : has_started_mpi_(!is_alone_in_a_slurm_step()) {
  if (!has_started_mpi_) return;
  const int provided = has_launcher() ? start_mpi() : start_alone();
  try {
    if (provided < MPI_THREAD_SERIALIZED) {
      throw RunError("This MPI lacks MPI_THREAD_SERIALIZED. Build Starling with one that supports threads.");
    }
    check_launcher();
  } catch (const Error&) {
    MPI_Finalize();
    throw;
  }
}

Session::~Session() {
  if (has_started_mpi_ && (std::uncaught_exceptions() == 0 || World().size() == 1)) MPI_Finalize();
}

}  // namespace starling::comm
