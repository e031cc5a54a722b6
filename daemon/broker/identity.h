/* Users and their groups, from the kernel or from the account database. */
#pragma once

#include <sys/types.h>

#include "proto/error.h"
#include "proto/text.h"

#define USER_NAME_BYTES 64
#define GROUP_NOBODY ((gid_t)65534)

/* `name` is the login name, or the uid in decimal for a user who has no account. */
struct user {
    uid_t uid;
    char name[USER_NAME_BYTES];
};

struct identity {
    struct user user;
    gid_t gid;
    gid_t *groups;
    size_t group_count;
    pid_t pid;
};

struct user user_from_uid(uid_t uid);
/* These take a name or a number. A number needs no account. */
bool user_parse(struct span text, struct user *user, struct failure *failure);
bool group_parse(const char *text, gid_t *gid, struct failure *failure);
/* Whether `text` is this user's name or number. */
bool user_is(const struct user *user, const char *text);

bool identity_init_peer(struct identity *identity, int socket);
/* With the account's groups, or with none but "nogroup" for a bare uid. */
bool identity_init_user(struct identity *identity, const struct user *user);
bool identity_init_copy(struct identity *identity, const struct identity *source);
void identity_deinit(struct identity *identity);
bool identity_has_group(const struct identity *identity, gid_t gid);
