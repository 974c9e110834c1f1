import { sessionStream } from '@synod/contracts';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { spenderOf } from './spenders.ts';

const TOTALS = [100, 130, 137, 200];

// Each letter is a report, taken by an old orchestrator or a new one.
test.each(['oooo', 'nnnn', 'oonn', 'onon', 'nono', 'onno', 'nnno'])(
  "a session's spend is counted once when releases take its reports in the order %s",
  async (order) => {
    const env = await openTestEnvironment();
    const spender = spenderOf(env, 'acme', sessionStream.category);
    const counted = [];
    for (const [at, input_tokens] of TOTALS.entries()) {
      const bytes = Buffer.from(JSON.stringify({ usage: { input_tokens } }));
      const progress = { blob: `report_${at}`, start: 0, end: bytes.length };
      await env.blobs.put({ org: 'acme', id: progress.blob }, bytes);
      const rise = { tokens: input_tokens - (TOTALS[at - 1] ?? 0), cost_micro_usd: 0, model_calls: 0 };
      const spent = order[at] === 'n' ? rise : undefined;
      counted.push((await spender({ type: 'ProgressChanged', progress, spent }, 0)).tokens);
    }
    expect(counted).toEqual([100, 30, 7, 63]);
  },
);
