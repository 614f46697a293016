#include "regress/notify/deliver.h"

#include <fmt/core.h>
#include <array>

#include "core/text/text.h"
#include "regress/notify/senders.h"

namespace pawl::notify {

Delivery deliver(const Receiver& receiver, const Notice& notice, bool dry_run) {
  // The senders are in the order of ReceiverType.
  static constexpr std::array kSenders{deliver_issue, deliver_slack, deliver_webhook, deliver_mail};
  static_assert(kSenders.size() == kReceiverTypeWords.words.size());
  const std::string place = fmt::format("receiver '{}'", receiver.name);
  try {
    Delivery delivery = kSenders.at(static_cast<std::size_t>(receiver.type))(receiver, notice, dry_run);
    if (dry_run) {
      std::vector<std::string> lines = split(delivery.preview, '\n');
      for (std::string& line : lines) line = printable(line);
      delivery.preview = fmt::format("To {}:\n{}", place, join(lines, "\n"));
    }
    return delivery;
  } catch (const InputError& error) {
    throw InputError(place, error.what());
  } catch (const EnvironmentError& error) {
    throw EnvironmentError(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace pawl::notify
