export interface Cluster {
  /** True on exactly one master for each rising slot of a name. */
  once(name: string, slot: number): Promise<boolean>;
}

export const alone: Cluster = { once: async () => true };
