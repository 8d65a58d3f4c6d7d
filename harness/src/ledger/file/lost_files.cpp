#include "ledger/file/lost_files.hpp"

#include <sys/socket.h>
#include <sys/un.h>

namespace vramledger {
namespace {

// A name that begins with a NUL is in Linux's abstract namespace.
sockaddr_un address_for(const std::string& folder) noexcept {
  sockaddr_un address{.sun_family = AF_UNIX};
  base_name(folder).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

descriptor open_socket() noexcept {
  return descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

void report_lost_file(const std::string& folder) noexcept {
  const sockaddr_un address = address_for(folder);
  // If this fails too, there is no other way to report it.
  sendto(open_socket().get(), "!", 1, MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
         sizeof address);
}

lost_file_listener::lost_file_listener(const std::string& folder) : socket_(open_socket()) {
  const sockaddr_un address = address_for(folder);
  if (!socket_ ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::system_error(errno, std::generic_category(), "a socket for the watcher's faults");
}

bool lost_file_listener::has_report() const {
  char message = 0;
  return recv(socket_.get(), &message, 1, MSG_PEEK) > 0;
}

}  // namespace vramledger
