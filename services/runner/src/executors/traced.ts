import { parseTraceparent, type Tracer } from '@synod/telemetry';
import type { Executor, ExecutorResult } from './executor.ts';

/** Gives each run of an agent a span, beside whatever the agent itself reports under its `TRACEPARENT`. */
export function traced(executor: Executor, tracer: Tracer): Executor {
  return {
    ...executor,
    async run(run) {
      const parent = parseTraceparent(run.traceparent);
      if (!parent) return executor.run(run);
      const startMs = Date.now();
      let result: ExecutorResult | undefined;
      try {
        result = await executor.run(run);
        return result;
      } finally {
        const usage = result?.usage;
        tracer.record({
          name: `execute ${executor.name}`,
          kind: 'client',
          parent,
          startMs,
          endMs: Date.now(),
          error: result ? (result.outcome === 'failed' ? result.failure.kind : undefined) : 'internal',
          attributes: {
            'gen_ai.agent.name': executor.name,
            'gen_ai.request.model': run.model,
            'gen_ai.response.model': usage?.model,
            'gen_ai.usage.input_tokens': usage?.input_tokens,
            'gen_ai.usage.cache_read.input_tokens': usage?.cached_input_tokens,
            'gen_ai.usage.output_tokens': usage?.output_tokens,
            'synod.usage.cost_usd': usage?.cost_usd,
            'synod.sandbox.mode': run.cell?.mode,
            'synod.sandbox.denials': run.cell?.denials.list.length,
            'synod.outcome': result?.outcome,
          },
        });
      }
    },
  };
}
