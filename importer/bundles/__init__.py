"""Import one file that has several parts, such as a workbook's sheets, with one Review, Accept and Undo.

A bundle's upload holds the file, and has no rows. Each part is an ordinary upload of its own resource, with
`bundle_id` set. People act on the bundle's upload, and `planning` has workers take the parts one at a time.
"""
