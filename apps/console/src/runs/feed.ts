import type { EventView } from '@synod/contracts';
import { useEffect, useRef, useState } from 'react';
import { useIsHidden } from '../api/changes.ts';
import { client } from '../api/client.ts';
import { queries } from '../api/queries.ts';
import { withRenewal } from '../api/sign-on.ts';

/** Events that arrive within this time are drawn together. */
const BATCH_MS = 100;
/** A long run is slow to read, so the pause between reads grows with it, up to this. */
const LONGEST_BATCH_MS = 1000;

export interface Feed {
  events: EventView[];
  error: Error | null;
}

/**
 * A run's events so far. Each batch also has the run read again, one read at a time. A feed closes when
 * its run ends, so it is opened anew after a retry.
 */
export function useRunFeed(runId: string, endedAt: string | null): Feed {
  const received = useRef<EventView[]>([]);
  const [feed, setFeed] = useState<Feed>({ events: [], error: null });
  const isHidden = useIsHidden();

  useEffect(() => {
    if (isHidden) return undefined;
    const stop = new AbortController();
    const { signal } = stop;
    let isDrawing = false;
    let readMs = 0;

    async function draw(): Promise<void> {
      isDrawing = true;
      for (let drawn = -1; drawn < received.current.length && !signal.aborted; ) {
        const pauseMs = Math.min(BATCH_MS + 3 * readMs, LONGEST_BATCH_MS);
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
        const startMs = Date.now();
        drawn = received.current.length;
        setFeed({ events: [...received.current], error: null });
        await queries.invalidateQueries({ queryKey: ['getRun'] });
        readMs = Date.now() - startMs;
      }
      isDrawing = false;
    }
    async function follow(): Promise<void> {
      for await (const event of client().events(runId, { afterSeq: received.current.at(-1)?.seq, signal })) {
        if (signal.aborted) return;
        received.current.push(event);
        if (!isDrawing) void draw();
      }
    }
    withRenewal(follow).catch(
      (error: Error) => signal.aborted || setFeed({ events: [...received.current], error }),
    );
    return () => stop.abort();
  }, [runId, endedAt, isHidden]);

  return feed;
}
