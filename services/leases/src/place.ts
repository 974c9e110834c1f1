const HIGHEST_PRIORITY = 1000;

export function padded(number: number, digits: number): string {
  return String(number).padStart(digits, '0');
}

/** An offer's place sorts by priority, then oldest first. */
export function placeOf(
  { priority, stream_id }: { priority: number; stream_id: string },
  number: number,
  openedAtMs: number,
): string {
  return [padded(HIGHEST_PRIORITY - priority, 4), padded(openedAtMs, 14), stream_id, padded(number, 6)].join(
    '.',
  );
}

export function priorityIn(place: string): string {
  return place.slice(0, 4);
}

export function openedAtIn(place: string): string {
  return place.slice(5, 19);
}
