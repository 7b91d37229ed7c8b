#include "tests/host/earl.h"
#include "tests/host/request.h"

void script_run(const struct request *request)
{
    die("%s", request->layout);
}
