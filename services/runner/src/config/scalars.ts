import { type Document, isPair, isScalar, type Scalar, visit } from 'yaml';
import type { z } from 'zod';
import type { Variables } from '../process/index.ts';

export interface Problem {
  offset: number;
  message: string;
}

/** Visits each value with the setting of a project, executor or subagent that it is in, such as `env`. */
function eachValue(document: Document, see: (node: Scalar, setting: unknown) => void): void {
  visit(document, {
    Scalar(role, node, path) {
      const key = path.filter(isPair)[2]?.key;
      if (role !== 'key') see(node, isScalar(key) ? key.value : undefined);
    },
  });
}

/**
 * YAML reads `1.10` and `0123` as numbers, which would reach an agent as `1.1` and `123`. The entries of lists
 * and variables are taken as text here. `retype` does the same for any other setting that wants text.
 */
export function keepSpelling(document: Document): void {
  visit(document, {
    Scalar(role, node) {
      if (typeof role === 'number' && node.source) node.value = node.source;
    },
  });
  eachValue(document, (node, setting) => {
    const isText = typeof node.value === 'number' ? ['env', 'config'] : ['env'];
    if (node.value !== null && isText.includes(String(setting))) node.value = node.source;
  });
}

/** Commands are left alone, since a shell in one has its own use for the same notation. */
export function expandVariables(document: Document, variables: Variables): Problem[] {
  const problems: Problem[] = [];
  eachValue(document, (node, setting) => {
    if (setting === 'command' || setting === 'setup' || typeof node.value !== 'string') return;
    const note = (message: string): unknown => problems.push({ offset: node.range?.[0] ?? 0, message });
    const notation = /\$(\$?)\{(\w+)(:?[-=?+][^}]*)?\}/g;
    node.value = node.value.replace(notation, (whole, escaped: string, name: string, modifier?: string) => {
      if (escaped) return whole.slice(1);
      if (modifier !== undefined)
        note(`A variable takes no default or other modifier. Write $\{${name}}, and set it for the runner.`);
      else if (variables[name] === undefined)
        note(
          `The environment variable ${name} is not set. Set it for the runner, or write $${whole} for the text itself.`,
        );
      return variables[name] ?? '';
    });
  });
  return problems;
}

/** Gives a value its setting's type where only the notation differs, as in `[sleep, 5]` or a number from a variable. */
export function retype(document: Document, issue: z.core.$ZodIssue): void {
  const node = document.getIn(issue.path, true);
  if (issue.code !== 'invalid_type' || !isScalar(node) || node.value === null) return;
  const text = String(node.value);
  if (issue.expected === 'string') node.value = node.source;
  if (issue.expected === 'number' && /^\d+(\.\d+)?$/.test(text)) node.value = Number(text);
  if (issue.expected === 'boolean' && /^(true|false)$/.test(text)) node.value = text === 'true';
}
