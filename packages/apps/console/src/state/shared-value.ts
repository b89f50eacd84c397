import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that any part of the page may set, and follow with `useShared`. */
export class SharedValue<T> {
  private readonly followers = new Set<(value: T) => void>();

  constructor(public value: T) {}

  /** Returns how to stop. */
  follow(follower: (value: T) => void): () => void {
    this.followers.add(follower);
    return () => void this.followers.delete(follower);
  }

  set(value: T): void {
    this.value = value;
    for (const follower of this.followers) follower(value);
  }
}

export function useShared<T>(shared: SharedValue<T>): T {
  const [, setSeen] = useState(shared.value);
  useLayoutEffect(() => {
    setSeen(shared.value);
    return shared.follow(setSeen);
  }, [shared]);
  return shared.value;
}
