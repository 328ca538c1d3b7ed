#include "stacks/archive/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free_all)

/* To both sides of now, since a fault may step a node's clock. */
#define VALID_SECONDS (365L * 24 * 3600)

/* Older clients look for an address among the DNS names. */
static X509_EXTENSION *names_of(const Site *site) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < site->nodes->len; i++) {
        const char *address = ((const Node *)site->nodes->pdata[i])->address;
        g_string_append_printf(names, "%sIP:%s,DNS:%s", i ? "," : "", address, address);
    }
    return X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, names->str);
}

char *certificate_new(const Site *site, const char *common_name, GError **error) {
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = X509_new();
    g_autoptr(X509_EXTENSION) names = names_of(site);
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    X509_NAME *subject = X509_get_subject_name(certificate);
    if (!key || !names || !X509_set_version(certificate, X509_VERSION_3) ||
        !ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) ||
        !X509_gmtime_adj(X509_getm_notBefore(certificate), -VALID_SECONDS) ||
        !X509_gmtime_adj(X509_getm_notAfter(certificate), VALID_SECONDS) ||
        !X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const guchar *)common_name, -1,
                                    -1, 0) ||
        !X509_set_issuer_name(certificate, subject) || !X509_set_pubkey(certificate, key) ||
        !X509_add_ext(certificate, names, -1) || !X509_sign(certificate, key, EVP_sha256()) ||
        !PEM_write_bio_X509(pem, certificate) ||
        !PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)) {
        error_set(error, ERROR_FAILED, "OpenSSL cannot make a certificate");
        return NULL;
    }
    char *text = NULL;
    long length = BIO_get_mem_data(pem, &text);
    return g_strndup(text, length);
}
