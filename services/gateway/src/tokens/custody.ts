import { DEFAULT_ORG, SYSTEM_ACTOR } from '@synod/contracts';
import { type Environment, fromStore, Repository, type View } from '@synod/eventing';
import {
  KEYRING_KEY,
  type Keyrings,
  keyring,
  orgsWithTokens,
  revokeKnown,
  type StoredToken,
} from './keyring.ts';
import { orgOfTokenId } from './token-text.ts';

/**
 * A store is a line of copies of the data in which no revocation was lost. A token works only in the store that it
 * was made or resumed in, so a backup that is merely put back brings no revoked token back to life.
 */
export interface Store {
  store_id: string;
  /** The store of the tokens that name none. */
  origin_id: string;
}

/** The chart's `mongodb.sh` writes this row too, when it restores a backup over the database that it came from. */
interface Custody extends Store {
  /** The copy of the data for which `store_id` holds. Any other copy is a store of its own. */
  copy_id: string;
  /** The tokens that were revoked in the copies that this one has replaced. */
  revoked: string[];
}

const custodyView: View<Custody> = { name: 'token_custody', filters: [] };
const ROW = { org: DEFAULT_ORG, id: 'store' };

export function isSuspended(token: StoredToken, { store_id, origin_id }: Store): boolean {
  return token.revoked_at_ms === null && (token.store_id ?? origin_id) !== store_id;
}

/** Finds out once which store this is, and first records the revocations that a restore has carried over. */
export class Custodian {
  private finding?: Promise<Store>;

  constructor(
    private readonly env: Environment,
    private readonly keyrings: Keyrings,
    private readonly copyId: string,
  ) {}

  store(): Promise<Store> {
    this.finding ??= this.find().catch((error: unknown) => {
      this.finding = undefined;
      throw error;
    });
    return this.finding;
  }

  private async find(): Promise<Store> {
    const { copyId, env } = this;
    const [row] = await fromStore(env.log, env.views.get(custodyView, [ROW]));
    const custody = row?.body ?? { copy_id: copyId, store_id: copyId, origin_id: copyId, revoked: [] };
    if (!row)
      await fromStore(
        env.log,
        env.views.put(custodyView, [{ ...ROW, version: 1, sort: ROW.id, body: custody }]),
      );
    for (const org of new Set(custody.revoked.flatMap((id) => orgOfTokenId(id) ?? []))) {
      await this.keyrings.execute({
        ...{ org, key: KEYRING_KEY, actor: SYSTEM_ACTOR },
        decide: (tokens) => revokeKnown(tokens, custody.revoked),
        answer: () => null,
      });
    }
    return { store_id: custody.copy_id === copyId ? custody.store_id : copyId, origin_id: custody.origin_id };
  }
}

/** Every organisation's tokens, from a store that no gateway serves, such as one that a backup has replaced. */
export async function storedTokens(env: Environment): Promise<StoredToken[]> {
  const keyrings = new Repository(env, keyring);
  const orgs = await orgsWithTokens(env);
  return (
    await Promise.all(orgs.map((org) => keyrings.read(org, KEYRING_KEY, (tokens) => [...tokens.values()])))
  ).flat();
}
