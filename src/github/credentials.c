#include "github/credentials.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "http/json.h"

enum {
    SECRET_MAX = 64 * 1024
};

void credentials_find(struct credentials *credentials, const struct github_settings *settings)
{
    static const char *const variables[] = {"GITHUB_TOKEN", "GH_TOKEN"};

    *credentials = (struct credentials){0};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (text_or(getenv(variables[i]), NULL)) {
            credentials->kind = CREDENTIALS_ENVIRONMENT;
            credentials->source = variables[i];
            return;
        }
    }
    if (settings && settings->token_file) {
        credentials->kind = CREDENTIALS_FILE;
        credentials->source = settings->token_file;
    } else if (settings && settings->app_id && settings->key_file) {
        credentials->kind = CREDENTIALS_APP;
        credentials->source = settings->key_file;
        credentials->app_id = settings->app_id;
    }
}

static void secret_clear(struct buf *secret)
{
    if (secret->data)
        explicit_bzero(secret->data, secret->length);
    buf_clear(secret);
}

int credentials_read(struct credentials *credentials, struct error *err)
{
    AUTO(secret) struct buf text = {0};
    const char *token;

    if (credentials->kind == CREDENTIALS_ENVIRONMENT)
        buf_puts(&text, text_or(getenv(credentials->source), ""));
    else if (file_read(credentials->source, SECRET_MAX, &text, err) < 0)
        return fail_context(err, "github.token-file");
    token = text.length ? text_trim(text.data) : "";
    if (!*token)
        return fail(err, "'%s' is empty; it should hold a token", credentials->source);
    for (const unsigned char *c = (const unsigned char *)token; *c; c++)
        if (*c <= ' ' || *c >= 0x7f)
            return fail(err, "'%s' should hold a token and nothing else", credentials->source);
    credentials_forget(credentials);
    credentials->token = xstrdup(token);
    return 0;
}

static void add_base64url(struct buf *out, const void *bytes, size_t length)
{
    AUTO_FREE unsigned char *plain = xcalloc(length / 3 + 2, 4);

    EVP_EncodeBlock(plain, bytes, (int)length);
    for (const unsigned char *c = plain; *c && *c != '='; c++)
        buf_putc(out, (char)(*c == '+' ? '-' : *c == '/' ? '_' : *c));
}

static EVP_PKEY *read_key(const char *path, struct error *err)
{
    AUTO(secret) struct buf pem = {0};
    char no_passphrase[] = ""; /* or OpenSSL would ask on the terminal */
    EVP_PKEY *key;
    BIO *bio;

    if (file_read(path, SECRET_MAX, &pem, err) < 0) {
        fail_context(err, "github.key-file");
        return NULL;
    }
    bio = must(BIO_new_mem_buf(buf_text(&pem), (int)pem.length));
    key = PEM_read_bio_PrivateKey(bio, NULL, NULL, no_passphrase);
    BIO_free(bio);
    if (key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA)
        return key;
    EVP_PKEY_free(key);
    fail(err, "'%s' is no RSA private key without a passphrase; use the App's .pem file", path);
    return NULL;
}

static bool add_signature(struct buf *jwt, EVP_PKEY *key)
{
    size_t length = (size_t)EVP_PKEY_size(key);
    AUTO_FREE unsigned char *signature = xcalloc(length, 1);
    EVP_MD_CTX *signer = must(EVP_MD_CTX_new());
    bool done = EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) == 1 &&
                EVP_DigestSign(signer, signature, &length, (const unsigned char *)jwt->data,
                               jwt->length) == 1;

    EVP_MD_CTX_free(signer);
    if (done) {
        buf_putc(jwt, '.');
        add_base64url(jwt, signature, length);
    }
    return done;
}

char *credentials_app_jwt(const struct credentials *credentials, double now, struct error *err)
{
    static const char header[] = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    /* GitHub allows ten minutes ahead; the margins are for a clock that is off. */
    AUTO_JSON json_t *claims =
        must(json_pack("{s:I,s:I}", "iat", (json_int_t)now - 60, "exp", (json_int_t)now + 480));
    AUTO_FREE char *payload = NULL;
    AUTO(buf) struct buf jwt = {0};
    EVP_PKEY *key = read_key(credentials->source, err);
    bool done;

    if (!key)
        return NULL;
    json_set_text(claims, "iss", credentials->app_id);
    payload = must(json_dumps(claims, JSON_COMPACT));
    add_base64url(&jwt, header, strlen(header));
    buf_putc(&jwt, '.');
    add_base64url(&jwt, payload, strlen(payload));
    done = add_signature(&jwt, key);
    EVP_PKEY_free(key);
    if (!done) {
        fail(err, "cannot sign with the key in '%s'", credentials->source);
        return NULL;
    }
    return buf_take(&jwt);
}

void credentials_forget(struct credentials *credentials)
{
    if (credentials->token)
        explicit_bzero(credentials->token, strlen(credentials->token));
    replace(&credentials->token, NULL);
}
