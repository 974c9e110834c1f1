import { anyPath, type Setting } from '../setting.ts';

/** How MongoDB and NATS are verified, and how Synod proves itself to them. */
export const tlsSettings = {
  SYNOD_MONGODB_CA_FILE: {
    description: "The authorities that may have signed MongoDB's certificate, as PEM. It turns TLS on.",
    ...anyPath,
  },
  SYNOD_MONGODB_CERT_FILE: {
    description: 'A client certificate for MongoDB, as PEM. It turns TLS on.',
    ...anyPath,
  },
  SYNOD_MONGODB_KEY_FILE: { description: "That certificate's key, as PEM without a passphrase.", ...anyPath },
  SYNOD_NATS_CA_FILE: {
    description:
      "The authorities that may have signed NATS's certificate, as PEM. It turns TLS on, also for a runner.",
    ...anyPath,
  },
  SYNOD_NATS_CERT_FILE: {
    description: 'A client certificate for NATS, as PEM. It turns TLS on, also for a runner.',
    ...anyPath,
  },
  SYNOD_NATS_KEY_FILE: { description: "That certificate's key, as PEM without a passphrase.", ...anyPath },
} as const satisfies Record<string, Setting>;
