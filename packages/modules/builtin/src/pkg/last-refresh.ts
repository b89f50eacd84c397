/** How often this job has refreshed the lists, and for which repositories it last did. */
export const lastRefresh = (): { count: number; sources?: string } => ({ count: 0 });
