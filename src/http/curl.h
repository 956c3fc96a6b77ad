/* One exchange through libcurl: no retry and no redirect. Requests go through http.h. */
#pragma once

#include "http/http.h"

struct curl_request {
    const struct http_request *request; /* with the URL and the token of this hop */
    struct http_reply *reply;           /* empty */
    double deadline;                    /* by clock_now(); a streaming transfer moves it on */
    int signals;                        /* signals_count() when the request began */
    bool sent;                          /* set if the server may have got the request */
};

/* Returns 0 for a whole reply of any status, else fails as http_send() does. */
int curl_request_run(struct http *http, struct curl_request *transfer, struct error *err);
/* Reads a date as HTTP writes it, since the epoch; NAN for anything else, or NULL. */
double http_parse_date(const char *text);
