let hasRun = false;

export function markOwnCodeRun(): void {
  hasRun = true;
}

/** Whether this process has run a user's module, grain or Python file, and so may hold what that left behind. */
export const hasRunOwnCode = (): boolean => hasRun;
