import { abridged, nearest } from './nearest.ts';

/** A warning about a name that nothing has, such as: No harness has the role "writter". Did you mean "writer"? */
export function noneNamed(lack: string, wrong: string, known: readonly string[]): string {
  const meant = nearest(wrong, known);
  return `${lack} ${JSON.stringify(abridged(wrong))}.${meant ? ` Did you mean ${JSON.stringify(meant)}?` : ''}`;
}
