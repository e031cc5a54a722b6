#include "client/lib/value.h"

#include <stdlib.h>

struct entry {
    char *key;
    clcd_value *value;
};

struct clcd_value {
    clcd_value_kind kind;
    size_t count;
    size_t capacity;
    struct entry *entries;
    union {
        bool boolean;
        int64_t i;
        uint64_t u;
        double f;
    } as;
    char text[];
};

static clcd_value *value_new(const clcd_value *prototype)
{
    clcd_value *value = malloc(sizeof *value);
    if (value)
        *value = *prototype;
    return value;
}

static clcd_value *string_new(clcd_value_kind kind, struct span text)
{
    clcd_value *value = text.size <= UINT32_MAX ? calloc(1, sizeof *value + text.size + 1) : NULL;
    if (!value)
        return NULL;
    value->kind = kind;
    value->count = text.size;
    if (text.size > 0)
        memcpy(value->text, text.data, text.size);
    return value;
}

clcd_value *clcd_value_new_map(void)
{
    return value_new(&(clcd_value){.kind = CLCD_VALUE_MAP});
}

clcd_value *clcd_value_new_array(void)
{
    return value_new(&(clcd_value){.kind = CLCD_VALUE_ARRAY});
}

clcd_value *clcd_value_new_bool(bool value)
{
    return value_new(&(clcd_value){.kind = CLCD_VALUE_BOOL, .as.boolean = value});
}

clcd_value *clcd_value_new_int(int64_t value)
{
    return value_new(
        &(clcd_value){.kind = value < 0 ? CLCD_VALUE_INT : CLCD_VALUE_UINT, .as.i = value});
}

clcd_value *clcd_value_new_uint(uint64_t value)
{
    return value_new(&(clcd_value){.kind = CLCD_VALUE_UINT, .as.u = value});
}

clcd_value *clcd_value_new_float(double value)
{
    return value_new(&(clcd_value){.kind = CLCD_VALUE_FLOAT, .as.f = value});
}

clcd_value *value_from_span(struct span text)
{
    return string_new(CLCD_VALUE_TEXT, text);
}

clcd_value *clcd_value_new_text(const char *text)
{
    return text ? value_from_span(span_of(text)) : value_new(&(clcd_value){.kind = CLCD_VALUE_NIL});
}

clcd_value *clcd_value_new_bytes(const void *data, size_t size)
{
    return data || size == 0 ? string_new(CLCD_VALUE_BYTES, (struct span){data, size}) : NULL;
}

void clcd_value_release(clcd_value *value)
{
    if (!value)
        return;
    for (size_t i = 0; value->entries && i < value->count; i++) {
        free(value->entries[i].key);
        clcd_value_release(value->entries[i].value);
    }
    free(value->entries);
    free(value);
}

static bool make_room(clcd_value *parent)
{
    if (parent->entries && parent->count < parent->capacity)
        return true;
    size_t capacity = 2 * parent->capacity + 4;
    struct entry *entries = reallocarray(parent->entries, capacity, sizeof *entries);
    if (!entries)
        return false;
    parent->entries = entries;
    parent->capacity = capacity;
    return true;
}

bool value_add(clcd_value *parent, struct span key, clcd_value *value)
{
    char *copy = key.data ? span_duplicate(key) : NULL;
    if (parent && value && (copy || !key.data) && make_room(parent)) {
        parent->entries[parent->count++] = (struct entry){copy, value};
        return true;
    }
    free(copy);
    clcd_value_release(value);
    return false;
}

static struct entry *find_entry(const clcd_value *map, const char *key)
{
    if (!key || clcd_value_kind_of(map) != CLCD_VALUE_MAP)
        return NULL;
    for (size_t i = 0; i < map->count; i++) {
        if (strcmp(map->entries[i].key, key) == 0)
            return &map->entries[i];
    }
    return NULL;
}

static bool adopt(clcd_value *parent, bool fits, const char *key, clcd_value *value)
{
    if (parent && !fits) {
        clcd_value_release(value);
        return refuse(ERROR_BAD_REQUEST, "only a map takes a key, and only an array takes none");
    }
    return value_add(parent, span_of(key), value) || refuse_memory();
}

clcd_status clcd_value_set(clcd_value *map, const char *key, clcd_value *value)
{
    struct entry *entry = find_entry(map, key);
    if (!entry || !value)
        return status_of(adopt(map, key && clcd_value_kind_of(map) == CLCD_VALUE_MAP, key, value));
    clcd_value_release(entry->value);
    entry->value = value;
    return CLCD_OK;
}

clcd_status clcd_value_append(clcd_value *array, clcd_value *value)
{
    return status_of(adopt(array, clcd_value_kind_of(array) == CLCD_VALUE_ARRAY, NULL, value));
}

clcd_value_kind clcd_value_kind_of(const clcd_value *value)
{
    return value ? value->kind : CLCD_VALUE_NIL;
}

size_t clcd_value_count(const clcd_value *value)
{
    return value ? value->count : 0;
}

const clcd_value *clcd_value_at(const clcd_value *value, size_t index)
{
    return value && value->entries && index < value->count ? value->entries[index].value : NULL;
}

const char *clcd_value_key_at(const clcd_value *map, size_t index)
{
    return clcd_value_at(map, index) ? map->entries[index].key : NULL;
}

const clcd_value *clcd_value_get(const clcd_value *map, const char *key)
{
    const struct entry *entry = find_entry(map, key);
    return entry ? entry->value : NULL;
}

bool clcd_value_bool(const clcd_value *value)
{
    return clcd_value_kind_of(value) == CLCD_VALUE_BOOL && value->as.boolean;
}

uint64_t clcd_value_uint(const clcd_value *value)
{
    return clcd_value_kind_of(value) == CLCD_VALUE_UINT ? value->as.u : 0;
}

int64_t clcd_value_int(const clcd_value *value)
{
    if (clcd_value_kind_of(value) == CLCD_VALUE_INT)
        return value->as.i;
    return clcd_value_uint(value) <= INT64_MAX ? (int64_t)clcd_value_uint(value) : 0;
}

double clcd_value_float(const clcd_value *value)
{
    if (clcd_value_kind_of(value) == CLCD_VALUE_FLOAT)
        return value->as.f;
    return clcd_value_kind_of(value) == CLCD_VALUE_INT ? (double)value->as.i
                                                       : (double)clcd_value_uint(value);
}

const char *clcd_value_text(const clcd_value *value)
{
    clcd_value_kind kind = clcd_value_kind_of(value);
    return kind == CLCD_VALUE_TEXT || kind == CLCD_VALUE_BYTES ? value->text : NULL;
}

static clcd_value *container_from_object(const msgpack_object *object)
{
    bool is_map = object->type == MSGPACK_OBJECT_MAP;
    clcd_value *parent = is_map ? clcd_value_new_map() : clcd_value_new_array();
    uint32_t count = is_map ? object->via.map.size : object->via.array.size;
    for (uint32_t i = 0; parent && i < count; i++) {
        const msgpack_object_kv *pair = is_map ? &object->via.map.ptr[i] : NULL;
        struct span key = {0};
        if (pair && pair->key.type != MSGPACK_OBJECT_STR)
            continue;
        if (pair)
            key = (struct span){pair->key.via.str.ptr, pair->key.via.str.size};
        if (!value_add(parent, key,
                       value_from_object(pair ? &pair->val : &object->via.array.ptr[i]))) {
            clcd_value_release(parent);
            return NULL;
        }
    }
    return parent;
}

clcd_value *value_from_object(const msgpack_object *object)
{
    switch (object->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return clcd_value_new_bool(object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return clcd_value_new_uint(object->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return clcd_value_new_int(object->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return clcd_value_new_float(object->via.f64);
    case MSGPACK_OBJECT_STR:
        return value_from_span((struct span){object->via.str.ptr, object->via.str.size});
    case MSGPACK_OBJECT_BIN:
        return clcd_value_new_bytes(object->via.bin.ptr, object->via.bin.size);
    case MSGPACK_OBJECT_ARRAY:
    case MSGPACK_OBJECT_MAP:
        return container_from_object(object);
    default:
        return clcd_value_new_text(NULL);
    }
}

static bool pack_container(const clcd_value *value, unsigned depth, msgpack_packer *packer)
{
    if (depth >= LIMIT_FRAME_DEPTH)
        return refuse(ERROR_LIMIT_EXCEEDED, "a message has at most %d levels", LIMIT_FRAME_DEPTH);
    if (value->kind == CLCD_VALUE_MAP ? msgpack_pack_map(packer, value->count)
                                      : msgpack_pack_array(packer, value->count))
        return refuse_memory();
    for (size_t i = 0; i < value->count; i++) {
        const char *key = value->entries[i].key;
        if (key && msgpack_pack_str_with_body(packer, key, strlen(key)) != 0)
            return refuse_memory();
        if (!value_pack(value->entries[i].value, depth + 1, packer))
            return false;
    }
    return true;
}

static int pack_plain(const clcd_value *value, msgpack_packer *packer)
{
    switch (value->kind) {
    case CLCD_VALUE_BOOL:
        return value->as.boolean ? msgpack_pack_true(packer) : msgpack_pack_false(packer);
    case CLCD_VALUE_INT:
        return msgpack_pack_int64(packer, value->as.i);
    case CLCD_VALUE_UINT:
        return msgpack_pack_uint64(packer, value->as.u);
    case CLCD_VALUE_FLOAT:
        return msgpack_pack_double(packer, value->as.f);
    case CLCD_VALUE_TEXT:
        return msgpack_pack_str_with_body(packer, value->text, value->count);
    case CLCD_VALUE_BYTES:
        return msgpack_pack_bin_with_body(packer, value->text, value->count);
    default:
        return msgpack_pack_nil(packer);
    }
}

bool value_pack(const clcd_value *value, unsigned depth, msgpack_packer *packer)
{
    if (value->kind == CLCD_VALUE_ARRAY || value->kind == CLCD_VALUE_MAP)
        return pack_container(value, depth, packer);
    return pack_plain(value, packer) == 0 || refuse_memory();
}
