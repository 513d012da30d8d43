/* The options that Automake gives to a LOG_DRIVER. */
#pragma once

#include "driver/log_driver.h"

/* Takes them out of the arguments. Returns false, and changes nothing, unless all three that name
 * the test and its files are there. */
bool log_driver_options_take(int *argc, char **argv, struct log_driver_options *driver);
