export { type RedactingStream, Redactor } from '@synod/contracts';
export {
  type Child,
  type ChildPlan,
  type Confined,
  type Confinement,
  type Exit,
  SIGNALLED,
  StartError,
  startChild,
} from './child.ts';
export {
  childEnvironment,
  cliFolderOf,
  type Host,
  isSecretName,
  knownSecrets,
  type Variables,
  type Vendor,
} from './environment.ts';
export { explainMissing, findProgram } from './find-program.ts';
export { LineSplitter } from './lines.ts';
export { runToEnd } from './run-to-end.ts';
export { argument, configuredVariables, namedEntries } from './settings.ts';
export { Tail } from './tail.ts';
