// Alerts that are kept in the store. Any number of jobs may update and announce them at once.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "flows/nightly/alert_delivery.h"
#include "flows/nightly/life_cycle.h"
#include "flows/project/optional_store.h"
#include "regress/store/queries/alerts.h"

namespace pawl::flows {

class StoreMemory : public AlertMemory {
 public:
  // `timeline` holds the runs that the night reports on.
  StoreMemory(OptionalStore& history, std::string project, const judge::Timeline& timeline,
              Announcer& announcer)
      : history_(history), project_(std::move(project)), timeline_(timeline), announcer_(announcer) {}

  // Reads the stored alerts, and also their issues, which show what people and jobs without the database have
  // done. Returns false if the database fails.
  [[nodiscard]] bool load();

  bool update(const Edit& edit) override;
  void announce() override;
  void release() override { history_.close(); }

 private:
  void deliver(store::AlertStore& stored);

  OptionalStore& history_;
  std::string project_;
  const judge::Timeline& timeline_;
  Announcer& announcer_;
  std::vector<judge::Alert> issues_;  // The first update takes what these issues say into the store.
};

}  // namespace pawl::flows
