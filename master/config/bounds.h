/* Bounds on what a configuration may ask for. arbiter-config(5) states them. */
#pragma once

/* One YAML file, env file, secret file or certificate bundle. */
#define CONFIG_MAX_FILE_BYTES (1 << 20)
/* All text: what is read, and what aliases and ${...} repeat. */
#define CONFIG_MAX_TOTAL_BYTES (16 << 20)
/* Of lists and maps, of defaults lists, of directories, and of ${...}. */
#define CONFIG_MAX_DEPTH 64
/* Interpolations that each wait for the next. */
#define CONFIG_MAX_CHAIN 128
/* Configs that defaults lists select. */
#define CONFIG_MAX_CONFIGS 20000
/* Overrides of groups, which each entry is compared with. */
#define CONFIG_MAX_GROUP_OVERRIDES 256
/* Values that aliases and ${...} repeat. */
#define CONFIG_MAX_COPIES 200000
/* Values in all, the schemas' defaults included. */
#define CONFIG_MAX_NODES 300000
/* Lists and maps among those, which cost up to ten times as much. */
#define CONFIG_MAX_CONTAINERS 50000
/* In one file. libyaml compares each %TAG directive with all before it. */
#define CONFIG_MAX_TAG_DIRECTIVES 256
/* Pieces of one interpolated string, or of the value of one override. */
#define CONFIG_MAX_PIECES 10000
