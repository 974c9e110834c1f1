export { anyPlace, damaged, harm, harmed } from './damage.ts';
export { fuzzing } from './length.ts';
export { mistyped, YAML_MARKS } from './typing.ts';
export { oddText, oddValue } from './values.ts';
export { GARBLED, refusalOf } from './wording.ts';
