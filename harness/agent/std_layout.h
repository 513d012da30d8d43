/* The containers of libstdc++, for looking into a framework that has no symbols. */
#pragma once

#include "agent/nearby.h"

struct string {
    char *text;
    size_t length, capacity, unused; /* A short text takes the place of the last two. */
};

struct vector {
    void *begin, *end, *room_end;
};

/* A node's value follows it. */
struct node {
    int colour;
    struct node *parent, *left, *right;
};

/* A std::map or a std::set. The header's parent is the root, and its children are the two ends. */
struct tree {
    size_t unused;
    struct node header;
    size_t count;
};

/* Safe for any bytes. */
static inline bool is_tree(const struct tree *tree)
{
    const struct node *header = &tree->header;
    struct node root;
    if (tree->count == 0)
        return !header->parent && header->left == header && header->right == header;
    return header->colour == 0 && header->left && header->right &&
           nearby_read(header->parent, &root, sizeof root) && root.parent == header;
}

static inline bool is_string(const struct string *string)
{
    char end;
    return nearby_read(string->text + string->length, &end, 1) && end == '\0';
}

/* Makes the node all that the tree holds. */
static inline void tree_hold_only(struct tree *tree, struct node *node)
{
    *node = (struct node){.colour = 1, .parent = &tree->header};
    tree->header.parent = tree->header.left = tree->header.right = node;
    tree->count = 1;
}
