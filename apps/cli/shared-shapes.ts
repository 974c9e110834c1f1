import { parse } from 'acorn';
import { simple as walk } from 'acorn-walk';

/**
 * Node 20 gives each object that is made by `{ ...old, more }` a hidden class of its own, so whatever reads it misses
 * its inline caches. Only a literal that begins with the spread is made that way, and to spread `null` first adds nothing.
 */
export function withSharedShapes(code: string): string {
  const cuts: number[] = [];
  walk(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
    ObjectExpression({ properties: [first, second] }) {
      if (first?.type === 'SpreadElement' && second) cuts.push(first.start);
    },
  });
  return [0, ...cuts.sort((one, other) => one - other)]
    .map((from, index) => code.slice(from, cuts[index]))
    .join('...null, ');
}
