import type { NodeOf } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { completeStep } from '../steps/closing.ts';
import { evaluate, holds } from '../steps/expressions.ts';

export function condition(node: NodeOf<'condition'>): Behaviour {
  return {
    advance: (run, step) => completeStep(step, String(holds(run, step, node.expression))),
    onlySteers: true,
  };
}

export function loop(node: NodeOf<'loop'>): Behaviour {
  return {
    advance(run, step) {
      if (node.until && holds(run, step, node.until)) return completeStep(step, 'done');
      return completeStep(step, step.iteration < node.max_iterations ? 'repeat' : 'exhausted');
    },
    retryFrom: (_run, { outcome }) => (outcome === 'exhausted' ? node.loops[0]?.head : undefined),
    onlySteers: true,
    unrouted: { exhausted: { code: 'loop.exhausted', what: 'used all of its iterations' } },
  };
}

export function transform(node: NodeOf<'transform'>): Behaviour {
  return { advance: (run, step) => completeStep(step, 'done', evaluate(run, step, node.expression)) };
}
