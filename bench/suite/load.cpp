#include "load.hpp"

#include <sched.h>
#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace bench {

LoadMeter::Usage LoadMeter::usage_so_far() {
  const auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  Usage usage;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return usage;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    if (!name.starts_with("cpu") || name == "cpu" || !CPU_ISSET(std::stoul(name.substr(3)), &allowed))
      continue;
    // Of the first eight counts, the fourth and fifth are idle time. The last is what a hypervisor took.
    double ticks = 0;
    for (int i = 0; i < 8 && fields >> ticks; ++i) {
      usage.available += ticks * tick;
      if (i != 3 && i != 4) usage.busy += ticks * tick;
    }
  }
  tms own = {};
  times(&own);
  usage.own = static_cast<double>(own.tms_utime + own.tms_stime + own.tms_cutime + own.tms_cstime) * tick;
  return usage;
}

std::optional<double> LoadMeter::share_of_others() const {
  const Usage now = usage_so_far();
  const double available = now.available - start_.available;
  if (!(available > 0)) return std::nullopt;
  return std::clamp((now.busy - start_.busy - (now.own - start_.own)) / available, 0.0, 1.0);
}

}  // namespace bench
