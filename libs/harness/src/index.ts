export { untakenEdges, unusedStubs } from './cases/coverage.ts';
export { type Case, type CaseFile, readCaseFile } from './cases/file.ts';
export {
  checkStubs,
  childKeyOf,
  findStub,
  invalidStub,
  type StubbedType,
  type StubOf,
  type Stubs,
} from './cases/stubs.ts';
export { compileHarness } from './compile.ts';
export { costSoFar } from './cost.ts';
export { type ChildReference, childReferencesOf } from './document/children.ts';
export { decode, decodeYaml, NOT_TEXT } from './document/decode.ts';
export { harnessFileSchema } from './document/file-schema.ts';
export {
  canonicalForm,
  edgeIdentity,
  normaliseNode,
  normalisePolicy,
  normaliseRole,
} from './document/normal-form.ts';
export type { EdgeDocument, HarnessDocument } from './document/shape.ts';
export { parseEntries } from './document/text.ts';
export { EventCompiler, type OfEvent } from './expression/event.ts';
export { type Finding, formatPath, type Path, quote, suggest, toValidation } from './finding.ts';
export * from './model.ts';
export { outcomesOf } from './nodes/node-types.ts';
export { diffDocuments, formatChanges } from './presentation/diff.ts';
export { renderMermaid } from './presentation/mermaid.ts';
export { exportVersion, sourceOf, type Written } from './presentation/source.ts';
export { compileSchema, SchemaError } from './schema/schema.ts';
export { toolRule } from './tools-policy.ts';
export { type HarnessReading, readHarness, validateDraft, validateHarness } from './validation/validate.ts';
export { worstCaseOf } from './worst-case.ts';
