import { randomBytes } from 'node:crypto';
import type { ServiceName } from '@synod/contracts';

const NAMESPACE = /^[a-z0-9][a-z0-9_-]{0,62}$/i;

/**
 * Raised by a release that changes what services say to each other. During an upgrade each replica then calls only
 * those that understand it, where an older one might overlook a new filter or a caller's team.
 */
const PROTOCOL = 2;

/** Every name that Synod uses on NATS. */
export class Subjects {
  /** What every requester's inbox begins with. */
  readonly replies: string;

  constructor(
    readonly namespace: string,
    private readonly user = '',
  ) {
    if (!NAMESPACE.test(namespace)) {
      throw new Error(
        `The NATS namespace ${JSON.stringify(namespace)} is not valid. Use up to 63 letters, digits, "-" and "_".`,
      );
    }
    this.replies = `${namespace}.reply.`;
  }

  /** It lies under the NATS user's name, so that permissions can keep a user from the replies to others. */
  newInbox(name: string = randomToken()): string {
    return `${this.replies}${token(this.user)}.${name}`;
  }

  /** Replicas say here that they are alive. */
  presence(service: ServiceName): string {
    return `${this.service(service)}.presence`;
  }

  /** A requester that knows no replica asks here. */
  rollCall(service: ServiceName): string {
    return `${this.service(service)}.roll_call`;
  }

  replica(service: ServiceName, id: string): string {
    return `${this.service(service)}.replica.${id}`;
  }

  broadcast(topic: string): string {
    return `${this.namespace}.broadcast.${token(topic)}`;
  }

  /** Where this release publishes a category's notices. */
  notices(category: string): string {
    return `${this.namespace}.commit.${token(category)}.all`;
  }

  /** The pattern of a category's notices, from any release. */
  anyNotices(category: string): string {
    return `${this.namespace}.commit.${token(category)}.>`;
  }

  /** The JetStream stream that keeps a category's notices. */
  stream(category: string): string {
    return `${this.namespace}_commits_${token(category)}`;
  }

  /** A gateway takes only public calls, from runners of any release, so its address never changes. */
  private service(name: ServiceName): string {
    return `${this.namespace}.service.${name}${name === 'gateway' ? '' : `.v${PROTOCOL}`}`;
  }
}

export function randomToken(): string {
  return randomBytes(8).toString('hex');
}

/** Any text as one token, in which no dot, space or wildcard has a meaning. */
export function token(text: string): string {
  return text.replace(/[^a-z0-9_-]/gi, (character) => `~${character.charCodeAt(0).toString(16)}~`) || '~';
}
