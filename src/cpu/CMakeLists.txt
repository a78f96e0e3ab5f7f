target_sources(lanesort_objects PRIVATE sort.c)
