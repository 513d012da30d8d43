/* What SLEEF 3.5 and 3.6 get wrong. confirm_sleef.c shows each fault without harness. */
#include <math.h>
#include <opinfo/opinfo.h>
#include <sleef.h>

#define FAULT(name, reason, condition)              \
    static bool is_wrong_##name(double x, double y) \
    {                                               \
        (void)y;                                    \
        return condition;                           \
    }                                               \
    OPINFO(#name, .level = 1,                       \
           .known = OPINFO_LIST_OF(                 \
               OPINFO_XFAIL(reason, .checks = "reference", .where = is_wrong_##name)))

#if SLEEF_VERSION_MAJOR == 3 && (SLEEF_VERSION_MINOR == 5 || SLEEF_VERSION_MINOR == 6)
FAULT(cospid2_u05, "gives up inside its range", fabs(x) > 2.5e8);
FAULT(cospif4_u05, "gives up inside its range", fabs(x) > 8e6);
FAULT(sinpid2_u05, "gives up inside its range", fabs(x) > 2.5e8);
FAULT(sinpif4_u05, "gives up inside its range", fabs(x) > 8e6);
FAULT(expd2_u10, "overflows", x > 709.78);
FAULT(hypotd2_u05, "rounds twice near the subnormals", hypot(x, y) < 1e-300);
FAULT(log1pd2_u10, "overflows", x > 1e307);
FAULT(log1pf4_u10, "overflows", x > 1e38);
FAULT(powd2_u10, "overflows", pow(x, y) > 1.79e308);
FAULT(tgammad2_u10, "loses the sign of zero", x < -170);
FAULT(tgammaf4_u10, "loses the sign of zero", x < -35);
#endif
