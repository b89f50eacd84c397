import * as z from 'zod';

// zod would generate code for each object schema, which takes longer than the few checks of a command do.
z.config({ jitless: true });
