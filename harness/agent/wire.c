#include "agent/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union descriptor_space {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(WIRE_MAX_FDS * sizeof(int))];
};

const struct wire_record *wire_next_record(const char *records, size_t size, size_t *offset)
{
    if (*offset >= size || size - *offset <= sizeof(struct wire_record))
        return NULL;
    const struct wire_record *record = (const struct wire_record *)(records + *offset);
    if (record->length >= size - *offset - sizeof *record ||
        wire_record_text(record)[record->length] != '\0')
        return NULL;
    *offset += sizeof *record + wire_padded(record->length + 1);
    return record;
}

bool wire_send(int channel, const struct wire_message *message, const int *fds, size_t fd_count)
{
    union descriptor_space space = {0};
    struct iovec part = {(void *)message, sizeof *message};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd_count > 0) {
        packet.msg_control = space.bytes;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
        space.alignment.cmsg_level = SOL_SOCKET;
        space.alignment.cmsg_type = SCM_RIGHTS;
        space.alignment.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        memcpy(space.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
    }
    ssize_t sent;
    do
        sent = sendmsg(channel, &packet, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent == sizeof *message;
}

int wire_receive(int channel, struct wire_message *message, int *fds)
{
    union descriptor_space space = {0};
    struct iovec part = {message, sizeof *message};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    if (fds) {
        packet.msg_control = space.bytes;
        packet.msg_controllen = sizeof space.bytes;
    }
    ssize_t length = recvmsg(channel, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return -1;
    if (length != sizeof *message)
        return 0;
    message->text[sizeof message->text - 1] = '\0';
    size_t count = 0;
    if (packet.msg_controllen > 0 && space.alignment.cmsg_type == SCM_RIGHTS)
        count = (space.alignment.cmsg_len - CMSG_LEN(0)) / sizeof(int);
    for (size_t i = 0; fds && i < WIRE_MAX_FDS; i++) {
        fds[i] = -1;
        if (i < count)
            memcpy(&fds[i], space.bytes + CMSG_LEN(i * sizeof(int)), sizeof(int));
    }
    return 1;
}
