import { ledgerMethods, listAudit, reachOf, reportUsage } from '@synod/contracts';
import { type Environment, fromStore, handle, handleMethod, pollStream, type Route } from '@synod/eventing';
import type { Bookkeeper } from './bookkeeper.ts';
import { pageOfEntries } from './entries.ts';
import { type Ledger, ledgerOf } from './ledger.ts';
import { report } from './report.ts';

/** Both reads sweep first, so that they show every change that has been acknowledged. */
export function ledgerRoutes(
  env: Environment,
  ledger: Ledger,
  bookkeeper: Bookkeeper,
  catchUpOnRuns: () => Promise<void>,
): Route[] {
  const { views, log } = env;
  return [
    handle(reportUsage, async (input, call) => {
      const reach = reachOf(call);
      await fromStore(
        log,
        input.labels ? catchUpOnRuns().then(() => bookkeeper.sweep()) : bookkeeper.sweep(),
      );
      await fromStore(log, ledger.catchUp(reach.org));
      return fromStore(log, report(views, reach, input));
    }),

    handle(listAudit, async (input, call, signals) => {
      const reach = reachOf(call);
      await fromStore(log, bookkeeper.sweep());
      const wait = { ms: input.newest_first ? 0 : input.wait_ms, signals };
      return pollStream(env, ledgerOf(reach.org), wait, async (isLast) => {
        const head = await fromStore(log, ledger.catchUp(reach.org));
        const page = await fromStore(log, pageOfEntries(views, reach, head, input));
        return isLast || page.entries.length > 0 ? page : undefined;
      });
    }),

    handleMethod(ledgerMethods.book, async ({ streams }) => {
      await fromStore(log, bookkeeper.book(streams));
      return {};
    }),

    handleMethod(ledgerMethods.trim, async ({ org, before_ms }) => {
      await fromStore(log, ledger.trim(org, before_ms));
      return {};
    }),
  ];
}
