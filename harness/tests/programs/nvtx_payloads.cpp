// Opens and ends ranges through NVTX's payload extension. It needs no GPU.
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace {

struct message_by_pointer {
  std::int64_t rank;
  const char* message;
};

std::uint64_t register_schema(nvtxDomainHandle_t domain, const char* name,
                              const nvtxPayloadSchemaEntry_t& second, std::uint64_t id = 0) {
  const std::array entries{nvtxPayloadSchemaEntry_t{.type = NVTX_PAYLOAD_ENTRY_TYPE_INT64}, second};
  nvtxPayloadSchemaAttr_t schema{};
  schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES |
                     (id != 0 ? NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID : 0);
  schema.name = name;
  schema.entries = entries.data();
  schema.numEntries = entries.size();
  schema.schemaId = id;
  return nvtxPayloadSchemaRegister(domain, &schema);
}

void visit(const char* name) {
  nvtxRangePushA(name);
  nvtxRangePop();
}

// As NCCL does.
void push_plainly_and_pop_with_payload(nvtxDomainHandle_t domain) {
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "ncclCommInitAll";
  nvtxDomainRangePushEx(domain, &event);
  nvtxRangePopPayload(domain, nullptr, 0);
  visit("after-pop");
}

void name_by_payload(nvtxDomainHandle_t domain) {
  nvtxPayloadSchemaEntry_t message{
      .flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE | NVTX_PAYLOAD_ENTRY_FLAG_POINTER,
      .type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING,
      .offset = offsetof(message_by_pointer, message)};
  message_by_pointer values{1, "pointed-to"};
  nvtxPayloadData_t payload{register_schema(domain, "first", message), sizeof values, &values};
  nvtxRangePushPayload(domain, &payload, 1);
  visit("inside");
  nvtxDomainRangePop(domain);

  message.flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE;
  payload.schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START;
  register_schema(domain, "second", message, payload.schemaId);
  const nvtxPayloadData_t cut_short{payload.schemaId, 16, "........embedded, and no part of it"};
  const nvtxRangeId_t started = nvtxRangeStartPayload(domain, &cut_short, 1);
  visit("inside");
  nvtxRangeEndPayload(domain, started, nullptr, 0);

  message.type = NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
  values.message = reinterpret_cast<const char*>(nvtxDomainRegisterStringA(domain, "registered"));
  payload.schemaId = register_schema(domain, "third", message);
  nvtxRangePushPayload(domain, &payload, 1);
  nvtxRangePopPayload(domain, &payload, 1);

  payload.schemaId = register_schema(domain, "by-schema", {.type = NVTX_PAYLOAD_ENTRY_TYPE_INT64});
  nvtxRangePushPayload(domain, &payload, 1);
  nvtxRangePopPayload(domain, &payload, 1);
}

}  // namespace

int main() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  push_plainly_and_pop_with_payload(domain);
  name_by_payload(domain);
  visit("last");
  return nvtxDomainIsEnabled(domain) != 0 ? 0 : 1;
}
