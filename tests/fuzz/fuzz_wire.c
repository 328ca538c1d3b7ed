/* Bytes from the network: a message of a change stream, and the headers of a packet. */
#include "nemesis/agent/segment.h"
#include "workload/cdc/message.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    for (Plugin plugin = 0; plugin_names[plugin]; plugin++) {
        StreamMessage message = message_read(plugin, (const char *)data, size);
        g_assert_true(message.kind != MESSAGE_ROW || message.seq >= 0);
    }
    Segment segment;
    segment_parse(data, size, 1, size % 2, &segment);
    return 0;
}
