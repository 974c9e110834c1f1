import { Background, Controls, ReactFlow, useReactFlow } from '@xyflow/react';
import { type ReactNode, useEffect, useMemo, useRef, useSyncExternalStore } from 'react';
import { toneOf } from '../ui/status.tsx';
import type { GraphProps } from './graph.tsx';
import { frameOf, type Layout, layOut, NODE_SIZE } from './layout.ts';
import { Arrowheads, EdgeLine, NodeBox, type StepEdge, type StepNode } from './parts.tsx';
import '@xyflow/react/base.css';

const nodeTypes = { step: NodeBox };
const edgeTypes = { step: EdgeLine };
const MANY_NODES = 60;
const phone = matchMedia('(width < 760px)');

function onWidthChange(listener: () => void): () => void {
  phone.addEventListener('change', listener);
  return () => phone.removeEventListener('change', listener);
}

/** The node that a run is at, or has failed at. */
function nodeInPlay(states: GraphProps['states'] = new Map()): string | undefined {
  return [...states].findLast(([, { status }]) => !['good', 'quiet'].includes(toneOf(status)))?.[0];
}

export function Canvas({ outline, states, isTaken, selected, onSelect, upright }: GraphProps): ReactNode {
  const isOnPhone = useSyncExternalStore(onWidthChange, () => phone.matches);
  const direction = upright || isOnPhone ? 'TB' : 'LR';
  // An outline is made anew at each keystroke of the builder, and most leave it as it was.
  const shape = JSON.stringify(outline);
  const layout = useMemo(() => layOut(JSON.parse(shape), direction), [shape, direction]);

  const nodes = layout.nodes.map(
    (node): StepNode => ({
      id: node.key,
      type: 'step',
      position: { x: node.x, y: node.y },
      ...NODE_SIZE,
      measured: NODE_SIZE,
      data: {
        node,
        state: states?.get(node.key),
        isSelected: node.key === selected,
        select: () => onSelect?.(node.key),
      },
    }),
  );
  const edges = layout.edges.map(
    (edge, index): StepEdge => ({
      id: String(index),
      type: 'step',
      source: edge.from,
      target: edge.to,
      data: { edge, isTaken: isTaken?.(edge) ?? false },
    }),
  );
  return (
    <ReactFlow
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      minZoom={0.05}
      nodesDraggable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnScroll={false}
      preventScrolling={false}
      onlyRenderVisibleElements={nodes.length > MANY_NODES}
    >
      <Arrowheads />
      <Background gap={16} />
      <Controls showInteractive={false} orientation="horizontal" position="top-right" />
      <Framing layout={layout} focus={selected ?? nodeInPlay(states)} />
    </ReactFlow>
  );
}

/** Frames the graph when it, or the room for it, changes. A new focus alone leaves the view where the reader put it. */
function Framing({ layout, focus }: { layout: Layout; focus?: string }): ReactNode {
  const { setViewport } = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const focused = useRef(focus);
  focused.current = focus;
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry && layout.nodes.length > 0) setViewport(frameOf(layout, entry.contentRect, focused.current));
    });
    observer.observe(frame.current as Element);
    return () => observer.disconnect();
  }, [layout, setViewport]);
  return <div ref={frame} className="frame" />;
}
