classes: [database]
states: [db]
