import { expect, test } from 'vitest';
import { cyclesIn } from './cycles.ts';

const cyclesOf = (files) => cyclesIn(new Map(Object.entries(files)));

test('folders that import each other are a cycle, at any depth and by any kind of import', () => {
  expect(
    cyclesOf({
      'src/a/deep/one.ts': "import type { B } from '../../b/one.ts';",
      'src/b/two.ts': "await import('../c/inner/one.ts');",
      'src/c/two.ts': "export { a } from '../a/two.ts';",
    }),
  ).toEqual([
    'src/a/deep/one.ts imports src/b/one.ts\nsrc/b/two.ts imports src/c/inner/one.ts\nsrc/c/two.ts imports src/a/two.ts',
  ]);
});

test('imports that go one way are none, nor are those of a file beside the folders', () => {
  expect(
    cyclesOf({
      'src/main.ts': "import './a/one.ts';",
      'src/a/one.ts': "import '../state.ts'; import '../b/one.ts'; import '../c/one.ts'; import './two.ts';",
      'src/b/one.ts': "import '../c/one.ts';",
    }),
  ).toEqual([]);
});
