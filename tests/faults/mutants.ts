import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Safeguards that can be taken out of a build, to show that the checker notices. */
const safeguards = {
  /** Any token that was ever issued for an item then counts as current. */
  fencing: { from: /^\s*if \(lease\w*\.ended\) throw leaseLost\(lease\w*\.ended\);$/gm, to: '' },
  /** Consumers then know only what the bus tells them. */
  sweep: { from: /await catchUp\w*\(found\w*\.heads\);/g, to: '' },
  /** Each try of a plan's effect then makes a plan of its own. */
  idempotency: {
    from: /planIdOf\(plan\w*\.key\)/g,
    to: "planIdOf(Math.floor(Math.random() * 2 ** 48).toString(16).padStart(24, '0'))",
  },
  /** A deleted session's blobs then get only the one try of the call that deletes it. */
  erasure: { from: /erasureAt\(nowMs\w* \+ ERASE_AGAIN_MS\)/g, to: '...[]' },
  /** A delivery that comes again, or a time that is tried again, then starts another run. */
  once: { from: /(?<=key: streamKeyOf\w*\(trigger_id\w*, \.\.\.names\w*)\)/g, to: ', Math.random())' },
  /** The ledger then books again whatever a replica reads again. */
  marks: { from: /posting\w*\.version <= mark\w*\.version/g, to: 'false' },
  /** A cancel then stops at the run that it was meant for. */
  cascade: { from: /^\s*child\w*\.isAbandoned = true;$/gm, to: '' },
  /** A run that is cancelled then keeps its concurrency slot, or its place in the queue. */
  slots: {
    from: /(?<=function followSlot\((\w+)\) \{)/g,
    to: 'if ($1.phase === "cancelled") return [];',
  },
};

export type Safeguard = keyof typeof safeguards;
export const safeguardNames = Object.keys(safeguards) as Safeguard[];

/** Edits the bundles in a folder. It throws if the source has changed so that nothing is taken out. */
export function takeOut(safeguard: Safeguard, buildDir: string): void {
  const { from, to } = safeguards[safeguard];
  let edits = 0;
  for (const name of readdirSync(buildDir).filter((file) => /\.m?js$/.test(file))) {
    const code = readFileSync(join(buildDir, name), 'utf8');
    edits += code.match(from)?.length ?? 0;
    writeFileSync(join(buildDir, name), code.replace(from, to));
  }
  if (edits === 0) throw new Error(`The code of the safeguard "${safeguard}" was not found in the build.`);
}
