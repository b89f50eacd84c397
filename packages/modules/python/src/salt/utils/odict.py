import collections

OrderedDict = collections.OrderedDict
DefaultOrderedDict = collections.defaultdict
