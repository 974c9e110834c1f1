import { type HarnessValidation, isJsonObject, type Json, type JsonObject } from '@synod/contracts';
import { normalise } from '../document/normal-form.ts';
import { documentShape, type HarnessDocument } from '../document/shape.ts';
import { parseText } from '../document/text.ts';
import { Effort, Exhausted } from '../effort.ts';
import { type Finding, isWarning, pastLimit, toValidation } from '../finding.ts';
import { linkNodes } from '../graph/links.ts';
import { racingEnds } from '../graph/races.ts';
import { checkGraph } from '../graph/rules.ts';
import { checkReads, parseExpressions } from './expressions.ts';
import { checkForm, checkSize } from './form.ts';
import { outlineOf } from './outline.ts';
import { blockedWork } from './policies.ts';
import { checkReferences, unroutedTies, unusedRoles, unusedVerdicts } from './references.ts';
import { checkSettings } from './settings.ts';
import { checkSlips } from './slips.ts';

export interface HarnessReading extends HarnessValidation {
  /** The document in its normal form, if it is fit to be a draft: incomplete perhaps, but nowhere malformed. */
  document?: HarnessDocument;
}

interface Examination {
  document?: JsonObject;
  /** What is wrong with a part by itself. */
  malformed: Finding[];
  /** What adding or changing other parts may mend. */
  unfinished(): Finding[];
}

const CASE_FILE: Finding = {
  code: 'document.wrong_kind',
  path: [],
  message: 'This is a case file, not a harness.',
  hint: 'Run it with synod harness test. In a folder of their own, case files stay out of a pattern such as *.yaml.',
};

function isUnsetConfig({ code, isGap }: Finding): boolean {
  return code === 'node.invalid_config' && isGap === true;
}

function refused(malformed: Finding[]): Examination {
  return { malformed, unfinished: () => [] };
}

function examine(source: Json): Examination {
  if (!isJsonObject(source)) return refused(checkSettings(documentShape, source, []));
  if ('cases' in source && !('nodes' in source)) return refused([CASE_FILE]);
  const oversize = checkSize(source);
  if (oversize.length > 0) return refused(oversize);
  try {
    return examineParts(normalise(source), new Effort());
  } catch (error) {
    if (!(error instanceof Exhausted)) throw error;
    return refused([pastLimit('validation_cost', 'The work of checking the document', [])]);
  }
}

function examineParts(document: JsonObject, effort: Effort): Examination {
  const outline = outlineOf(document);
  const form = checkForm(document, effort);
  const { readings, findings: unparsed } = parseExpressions(outline, effort);

  function unfinished(): Finding[] {
    const { graph, findings: linking } = linkNodes(outline.nodes, outline.edges);
    const { loops, findings: structure } = checkGraph(graph);
    const isSound = [...linking, ...structure].every(isWarning);
    return [
      ...form.filter(isUnsetConfig),
      ...linking,
      ...checkReads(readings, outline),
      ...checkReferences(outline, graph),
      ...structure,
      ...blockedWork(outline, document.policies),
      ...unusedRoles(outline),
      ...unusedVerdicts(graph, readings),
      ...unroutedTies(graph),
      ...(isSound ? racingEnds(graph, loops) : []),
      ...checkSlips(readings, outline, document.input_schema, isSound ? { graph, loops } : undefined),
    ];
  }

  return {
    document,
    malformed: [...form.filter((finding) => !isUnsetConfig(finding)), ...unparsed],
    unfinished,
  };
}

function draftOf(document: JsonObject | undefined, malformed: Finding[]): HarnessDocument | undefined {
  return malformed.every(isWarning) ? (document as HarnessDocument | undefined) : undefined;
}

/** Every error and warning of a harness document. */
export function validateHarness(document: Json): HarnessValidation {
  const { malformed, unfinished } = examine(document);
  return toValidation([...malformed, ...unfinished()]);
}

/** Only the problems of each part by itself. A role, a step or an edge that is still missing is none. */
export function validateDraft(source: Json): HarnessReading {
  const { document, malformed } = examine(source);
  return { ...toValidation(malformed), document: draftOf(document, malformed) };
}

/** Reads a harness from YAML or JSON, with every error and warning located by line and column. */
export function readHarness(text: string | Uint8Array): HarnessReading {
  const { value, findings, locate } = parseText(text);
  if (value === undefined) return toValidation(findings);
  const { document, malformed, unfinished } = examine(value);
  const all = [...findings, ...malformed];
  return { ...toValidation([...all, ...unfinished()], locate), document: draftOf(document, all) };
}
