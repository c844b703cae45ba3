from importer.web.pages.inputs import seen_by_form as seen_by_form
