import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that any part of the page may set, and follow with `useShared`. */
export class SharedValue<T> {
  readonly followers = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const follower of this.followers) follower(value);
  }
}

export function useShared<T>(shared: SharedValue<T>): T {
  const [, setSeen] = useState(shared.value);
  useLayoutEffect(() => {
    shared.followers.add(setSeen);
    setSeen(shared.value);
    return () => void shared.followers.delete(setSeen);
  }, [shared]);
  return shared.value;
}
