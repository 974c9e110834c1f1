import { describe, expect, test } from 'vitest';
import { frameOf, layOut, NODE_SIZE, ranksOf } from './layout.ts';
import { outlineOf } from './outline.ts';

/** Edges are written `a>b`, or `a>b:outcome`. */
function outline(links) {
  const edges = links.map((link) => link.split(/[>:]/)).map(([from, to, on]) => ({ from, to, on }));
  const nodes = Object.fromEntries(edges.flatMap(({ from, to }) => [from, to]).map((key) => [key, {}]));
  return outlineOf({ nodes, edges });
}

const line = (length) => Array.from({ length: length - 1 }, (_, index) => `n${index}>n${index + 1}`);

test('a half-written document gives what can be drawn of it', () => {
  const document = {
    nodes: { a: null, b: { type: 'end' } },
    edges: [{ from: 'a' }, 7, { from: 'a', to: 'b' }],
  };
  expect(outlineOf(document)).toEqual({
    nodes: [
      { key: 'a', type: '' },
      { key: 'b', type: 'end' },
    ],
    edges: [{ from: 'a', to: 'b' }],
  });
  expect(outlineOf('key')).toEqual({ nodes: [], edges: [] });
});

test.each([
  ['a join waits for its longer branch', 'a>c a>b b>c', { a: 0, b: 1, c: 2 }],
  ["a loop's way back is left out", 'b>a:repeat a>b', { a: 0, b: 1 }],
  ['a cycle is cut', 'a>b b>a b>b b>c', { a: 0, b: 1, c: 2 }],
])('in ranks, %s', (_rule, links, ranks) => {
  expect(Object.fromEntries(ranksOf(outline(links.split(' '))))).toEqual(ranks);
});

describe.each([
  ['LR', 'x', NODE_SIZE.width],
  ['TB', 'y', NODE_SIZE.height],
])('laid out %s', (direction, axis, length) => {
  test.each([
    ['a loop', 'constructor>b constructor>c b>d c>d d>constructor:repeat'.split(' ')],
    ['500 gates that each may end the run', line(500).flatMap((link, at) => [link, `n${at}>n499:rejected`])],
    ['498 branches', Array.from({ length: 498 }, (_, at) => [`start>n${at}`, `n${at}>end`]).flat()],
  ])('%s reads forwards, and no node hides another', (_shape, links) => {
    const { nodes, edges } = layOut(outline(links), direction);
    const places = new Map(nodes.map((node) => [node.key, node[axis]]));
    const forwards = edges.filter(({ on }) => on !== 'repeat');
    expect(forwards.filter(({ from, to }) => places.get(to) < places.get(from) + length)).toEqual([]);
    expect(new Set(nodes.map(({ x, y }) => `${x} ${y}`)).size).toBe(nodes.length);
    expect(edges.filter(({ path }) => !/^M[-\d.,LQ ]+$/.test(path))).toEqual([]);
  });
});

test.each([
  [3, undefined, ['n0', 'n2']],
  [40, undefined, ['n0']],
  [40, 'n20', ['n19', 'n20', 'n21']],
  [40, 'n39', ['n39']],
])('a line of %i nodes with the focus on %s opens on %j', (length, focus, expected) => {
  const layout = layOut(outline(line(length)), 'LR');
  const { x: left, zoom } = frameOf(layout, { width: 800, height: 250 }, focus);
  const inView = layout.nodes.filter(
    ({ x }) => left + x * zoom >= 0 && left + (x + NODE_SIZE.width) * zoom <= 800,
  );
  expect(inView.map(({ key }) => key)).toEqual(expect.arrayContaining(expected));
});
